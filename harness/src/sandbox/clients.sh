#!/bin/sh
# Stands in for the outside client whose name it is called by.
case ${0##*/} in
sudo | doas)
    while [ $# -gt 0 ]; do
        case $1 in
        -u | -g) shift 2 ;;
        -*) shift ;;
        *) break ;;
        esac
    done
    exec env "$@"
    ;;
esac
echo "hookspec: ${0##*/} is an outside client, and was not run" >&2
exit 69
