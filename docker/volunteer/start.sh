#!/bin/sh
# Runs a BOINC client in this folder, attached to the project. Arguments are further options of `boinc`.
set -eu
: "${APRIORI_URL:?is missing; set it to the address of the project}"
: "${APRIORI_KEY:?is missing; set it to the key of your account}"

refuse() { echo "$1" >&2; exit 2; }
case $APRIORI_URL in
    *[!A-Za-z0-9.:/_~-]*) refuse "APRIORI_URL holds a character that no project's address has; check it" ;;
    http://?* | https://?*) ;;
    *) refuse "APRIORI_URL is no address; write https://HOST/" ;;
esac
case $APRIORI_KEY in
    *[!A-Za-z0-9_-]*) refuse "APRIORI_KEY is no account key; paste it without spaces or quotes" ;;
esac

# In a file, under the name that the client expects: on a command line other users could read the key.
url=${APRIORI_URL%/}
account=account_$(printf %s "${url#*://}" | tr -c 'A-Za-z0-9._-' _).xml
if ! grep -qsF "<authenticator>$APRIORI_KEY<" "$account"; then
    (umask 077 && cat >"$account") <<END
<account>
<master_url>$url/</master_url>
<authenticator>$APRIORI_KEY</authenticator>
</account>
END
fi
unset APRIORI_KEY
exec boinc "$@"
