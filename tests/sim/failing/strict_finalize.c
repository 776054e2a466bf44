// Preloaded into the ranks, this makes any MPI end the job over a message that was never received,
// as MPICH does from 4.1 on.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int MPI_Finalize(void) {
  PMPI_Barrier(MPI_COMM_WORLD);
  int has_arrived = 0;
  for (int tries = 0; tries < 20 && !has_arrived; tries++) {
    usleep(1000);
    PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_arrived, MPI_STATUS_IGNORE);
  }
  fputs(has_arrived ? "a message was left\n" : "no message was left\n", stderr);
  return has_arrived ? PMPI_Abort(MPI_COMM_WORLD, 15) : PMPI_Finalize();
}
