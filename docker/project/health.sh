#!/bin/sh
# The site asks its database about a file that it lacks, so a 404 shows that both answer.
set -eu
status=$(curl --silent --noproxy '*' --max-time 20 --output /dev/null --write-out '%{http_code}' \
    "http://127.0.0.1:${APRIORI_PORT:-8642}/download/health") || exit 1
[ "$status" = 404 ]
