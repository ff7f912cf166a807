/* Carries one rank's messages over MPI, in a process of its own. So Dojo needs no MPI until it is
 * started by one, takes whichever the site has, and can start programs, which some MPIs forbid.
 *
 * Its argument is a socket. Each frame there is a rank and a length, both 4 bytes, and then that
 * many bytes. The first that it writes has its own rank, and the number of ranks as text. A frame
 * for rank -1 ends it well; if the socket closes first, the whole job is ended. */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

typedef struct {
  int32_t rank;
  uint32_t length;
} Header;

typedef struct Sending {
  MPI_Request request;
  struct Sending *next;
  char bytes[];
} Sending;

static int dojo;
static Sending *sendings;
/* What Dojo has not yet taken. It may be writing to us, so we never wait for it. */
static char *backlog;
static size_t backlog_start, backlog_end, backlog_room;

static void *enough(void *memory) {
  if (!memory) MPI_Abort(MPI_COMM_WORLD, 1);
  return memory;
}

/* Returns where the frame's bytes go. */
static char *add_frame(int rank, size_t length) {
  const Header header = {rank, (uint32_t)length};
  const size_t start = backlog_end;
  backlog_end += sizeof header + length;
  if (backlog_end > backlog_room) backlog = enough(realloc(backlog, backlog_room = 2 * backlog_end));
  memcpy(backlog + start, &header, sizeof header);
  return backlog + start + sizeof header;
}

static void write_backlog(void) {
  if (backlog_start == backlog_end) return;
  const ssize_t written =
      send(dojo, backlog + backlog_start, backlog_end - backlog_start, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (written > 0) backlog_start += (size_t)written;
  if (backlog_start == backlog_end) backlog_start = backlog_end = 0;
}

static void read_whole(void *destination, size_t length) {
  for (size_t done = 0; done < length;) {
    const ssize_t got = recv(dojo, (char *)destination + done, length - done, 0);
    if (got > 0) done += (size_t)got;
    if (got == 0 || (got < 0 && errno != EINTR)) MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

/* 0 once Dojo has said goodbye. */
static int send_frame(void) {
  Header header;
  read_whole(&header, sizeof header);
  if (header.rank < 0) return 0;
  Sending *sending = enough(malloc(sizeof *sending + header.length));
  read_whole(sending->bytes, header.length);
  MPI_Isend(sending->bytes, (int)header.length, MPI_BYTE, header.rank, 0, MPI_COMM_WORLD,
            &sending->request);
  sending->next = sendings;
  sendings = sending;
  return 1;
}

/* Returns whether anything came, or is still going. */
static int advance(void) {
  for (Sending **link = &sendings; *link;) {
    Sending *sending = *link;
    int is_sent;
    MPI_Test(&sending->request, &is_sent, MPI_STATUS_IGNORE);
    if (is_sent) {
      *link = sending->next;
      free(sending);
    } else {
      link = &sending->next;
    }
  }
  for (int count = 0;; ++count) {
    int has_come, length;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, &status);
    if (!has_come) return count > 0 || sendings;
    MPI_Get_count(&status, MPI_BYTE, &length);
    MPI_Recv(add_frame(status.MPI_SOURCE, (size_t)length), length, MPI_BYTE, status.MPI_SOURCE, 0,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

/* MPI's own waits spin, which would spoil the timings beside them. */
static void relay(int longest_nap) {
  for (int quiet = 0;; quiet += quiet < INT_MAX) {
    if (advance()) quiet = 0;
    write_backlog();
    struct pollfd watch = {dojo, POLLIN | (backlog_end > 0 ? POLLOUT : 0), 0};
    poll(&watch, 1, quiet / 8 < longest_nap ? 1 + quiet / 8 : longest_nap);
    if (!(watch.revents & (POLLIN | POLLHUP | POLLERR))) continue;
    if (!send_frame()) return;
    quiet = 0;
  }
}

static void wait_for_all(void) {
  MPI_Request barrier;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  for (int is_over = 0; !is_over || sendings; poll(NULL, 0, 20)) {
    advance();
    if (!is_over) MPI_Test(&barrier, &is_over, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char **argv) {
  dojo = atoi(argv[1]);
  /* These are for Dojo to answer. */
  signal(SIGINT, SIG_IGN);
  signal(SIGTERM, SIG_IGN);
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  char count[16];
  const size_t length = (size_t)snprintf(count, sizeof count, "%d", ranks);
  memcpy(add_frame(rank, length), count, length);
  relay(rank == 0 ? 2 : 20);
  wait_for_all();
  MPI_Finalize();
  return 0;
}
