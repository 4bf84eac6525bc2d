#!/usr/bin/env bash
# sbatch resume.sbatch RUN [key=value...]
#SBATCH --job-name=harmonium-resume
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

# module load gcc openmpi hdf5

# This starts the ranks with srun, and queues the job again until the work is done.
exec harmonium launch --script "$0" resume "$@"
