/* All that `dojo transport` asks of MPI. The site's mpicc compiles it when a launcher has started
 * the command, so Dojo needs no MPI otherwise, and takes whichever there is. */
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
  int64_t rank;
  char *data;
  int64_t bytes;
} Message;

/* MPI counts in an int. */
enum { kLargestPiece = 1 << 30 };

/* A rank that fails must not leave the others waiting. */
static void abort_unless_finished(void) {
  int is_finished;
  MPI_Finalized(&is_finished);
  if (!is_finished) MPI_Abort(MPI_COMM_WORLD, 1);
}

void dojo_mpi_join(int *rank, int *ranks) {
  int level;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
  atexit(abort_unless_finished);
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  MPI_Comm_size(MPI_COMM_WORLD, ranks);
}

/* The first `receives` of the messages come in, and the rest go out. */
void dojo_mpi_exchange(const Message *messages, int64_t count, int64_t receives) {
  size_t room = 1;
  for (int64_t at = 0; at < count; ++at) room += 1 + (size_t)(messages[at].bytes / kLargestPiece);
  MPI_Request *requests = malloc(room * sizeof *requests);
  if (!requests) MPI_Abort(MPI_COMM_WORLD, 1);
  int started = 0;
  for (int64_t at = 0; at < count; ++at) {
    const Message message = messages[at];
    for (int64_t done = 0; done < message.bytes; done += kLargestPiece) {
      const int64_t left = message.bytes - done;
      const int bytes = left < kLargestPiece ? (int)left : kLargestPiece;
      char *const data = message.data + done;
      MPI_Request *const request = &requests[started++];
      if (at < receives) {
        MPI_Irecv(data, bytes, MPI_BYTE, (int)message.rank, 0, MPI_COMM_WORLD, request);
      } else {
        MPI_Isend(data, bytes, MPI_BYTE, (int)message.rank, 0, MPI_COMM_WORLD, request);
      }
    }
  }
  MPI_Waitall(started, requests, MPI_STATUSES_IGNORE);
  free(requests);
}

void dojo_mpi_leave(void) { MPI_Finalize(); }
