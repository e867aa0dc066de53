#!/bin/sh
# Unpacks the app's archives beside themselves, once for all tasks, and then becomes its Python.
PATH=$PATH:/usr/bin:/bin:/usr/sbin
project=${0%/*}
boot=boot-$(cat /proc/sys/kernel/random/boot_id 2>/dev/null || sysctl -n kern.bootsessionuuid)

# A power cut can empty fresh files, and forcing them to disk takes seconds. So a folder is trusted
# during the boot that made it, and for good once the system has had ten minutes to write it.
is_whole() {
    [ -e "$1/settled" ] && return
    [ -e "$1/$boot" ] || return
    find "$1/$boot" -mmin +10 -exec touch "$1/settled" ';'
    return 0
}

# A folder gets its name only when it is whole, so the lock merely saves work, and may be missing.
unpack() (
    archive=$project/$1
    flock -w 120 9 2>/dev/null && rm -rf "$archive".draft*
    is_whole "$archive.d" && exit
    rm -rf "$archive.d"
    draft=$archive.draft$$
    trap 'rm -rf "$draft"' EXIT
    mkdir -p "$draft/$1.d" && tar -xzf "$archive" -C "$draft/$1.d" || exit
    [ "$1" != @RUNTIME@ ] || "$draft/$1.d/@PYTHON@" -I -B -c 'import numpy' || exit
    : >"$draft/$1.d/$boot"
    mv "$draft/$1.d" "$project/" || is_whole "$archive.d" || exit
    # The client deletes the files of a version that no task needs any more, but not what came out of them.
    for folder in "$project"/apriori_*.tgz.d; do
        [ -e "${folder%.d}" ] || rm -rf "$folder"
    done
) 9<"$project/$1"

for name in @RUNTIME@ @CODE@; do
    if ! is_whole "$project/$name.d" && ! unpack "$name"; then
        reason='apriori@home cannot unpack or start its app. It needs free disk space, tar, gzip and glibc 2.17.'
        printf '3600\n%s\nnotice\n' "$reason" >boinc_temporary_exit
        # BOINC's wrapper, which gives an argument, would take 0 to mean that the task is done.
        [ $# -eq 0 ]
        exit
    fi
done
exec "$project/@RUNTIME@.d/@PYTHON@" -I -B "$project/@CODE@.d" "$@"
