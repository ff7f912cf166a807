// Verifies a weights file and maps it.
/* How a weights file for this library starts: "DOJO.WTS", the format, the length and the layout. */
static const uint64_t $name$_header[4] = {$header$};

static size_t $name$_read_fully(int file, void *buffer, size_t bytes) {
  size_t done = 0;
  while (done < bytes) {
    const ssize_t got = read(file, (char *)buffer + done, bytes - done);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) break;
    done += (size_t)got;
  }
  return done;
}

/* Reads the file rather than its mapping, so that pages which no call needs never join the process. */
static int $name$_verify(int file) {
  uint64_t header[8], words[2048];
  const size_t got = $name$_read_fully(file, header, sizeof header);
  if (got < sizeof header[0] || header[0] != $name$_header[0]) return $not_weights$;
  if (got < sizeof header) return $damaged$;
  if (header[1] != $name$_header[1]) return $other_format$;
  const int has_layout = header[3] ? header[3] == $name$_header[3] : $takes_no_hash$;
  if (header[2] != $name$_header[2] || !has_layout) return $other_build$;
  uint64_t lanes[4] = {0, 0, 0, 0};
  uint64_t total = got;
  for (size_t bytes; (bytes = $name$_read_fully(file, words, sizeof words)) > 0; total += bytes) {
    for (size_t row = 0; row < bytes / sizeof lanes; ++row) {
      for (int lane = 0; lane < 4; ++lane) {
        const uint64_t mixed = (lanes[lane] ^ words[4 * row + lane]) * 0x9E3779B97F4A7C15u;
        lanes[lane] = (mixed << 29 | mixed >> 35) + 1;
      }
    }
  }
  for (int lane = 0; lane < 4; ++lane) {
    if (lanes[lane] != header[4 + lane]) return $damaged$;
  }
  return total == $name$_header[2] ? $ok$ : $damaged$;
}

static int $name$_map(const char *path, const char **weights) {
  const int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return $unreadable$;
  const int status = $name$_verify(file);
  void *const mapping =
      status == $ok$ ? mmap(NULL, $name$_header[2], PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  *weights = (const char *)mapping;
  return mapping == MAP_FAILED && status == $ok$ ? $unreadable$ : status;
}

static void $name$_unmap(const char *weights) { munmap((void *)weights, $name$_header[2]); }

