#!/usr/bin/env bash
# rank.sh FOLDER COMMAND...: runs one rank under mpirun, and notes its process id and exit status in FOLDER.
# Only a death by signal is passed on, so that mpirun leaves the other ranks to end by themselves.
notes=$1/$OMPI_COMM_WORLD_RANK
shift
(echo $BASHPID >"$notes.pid" && exec "$@")
status=$?
echo $status >"$notes.status"
((status < 128)) || exit $status
