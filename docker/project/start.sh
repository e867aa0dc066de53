#!/bin/sh
# Makes or upgrades the project, then serves it. Arguments are further options of `serve`.
set -eu
: "${APRIORI_URL:?is missing; set it to the address that volunteers attach to}"
: "${APRIORI_DATABASE:?is missing; set it to postgresql://USER@HOST/NAME, and PGPASSWORD to the password}"

case ${APRIORI_OPEN_SIGNUP:-no} in
    yes) set -- --open-signup "$@" ;;
    no) ;;
    *) echo "APRIORI_OPEN_SIGNUP is not understood; set it to yes or no" >&2; exit 2 ;;
esac

apriori-home init
exec apriori-home serve --host 0.0.0.0 --port "${APRIORI_PORT:-8642}" --url "$APRIORI_URL" "$@"
