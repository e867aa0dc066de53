@echo off
rem Unpacks the app's archives beside themselves, once for all tasks, and then runs its Python.
setlocal
set "project=%~dp0"
for %%s in (.) do set "slot=%%~nxs"
call :unpack @RUNTIME@ || exit /b 1
call :unpack @CODE@ || exit /b 1
"%project%@RUNTIME@.d\@PYTHON@" -I -B "%project%@CODE@.d" %*
exit /b %errorlevel%

:unpack
if exist "%project%%1.d\" exit /b 0
set "draft=%project%%1.draft%slot%"
if exist "%draft%\" rmdir /s /q "%draft%"
mkdir "%draft%" || exit /b 1
rem The folder gets its name only when it is whole. Renaming fails if another task was quicker.
"%SystemRoot%\System32\tar.exe" -xzf "%project%%1" -C "%draft%" && ren "%draft%" "%1.d"
if exist "%draft%\" rmdir /s /q "%draft%"
rem The client deletes the files of a version that no task needs any more, but not what came out of them.
for /d %%d in ("%project%apriori_*.tgz.d") do if not exist "%%~dpnd" rmdir /s /q "%%d"
if exist "%project%%1.d\" exit /b 0
exit /b 1
