// Only Dojo's own builds can be given a watcher. In any other, the compiler removes all of this.

/* Through this, a host runs each thread's share of a loop itself, so that Ctrl-C can end it. */
struct dojo_team_watcher {
  bool (*begin)(void);
  void (*run)(int worker, void (*share)(void *), void *arguments);
  void (*end)(void);
};
#ifdef DOJO_PARTS
__attribute__((weak, visibility("hidden"))) const struct dojo_team_watcher *dojo_watcher;
#else
__attribute__((unused)) static const struct dojo_team_watcher *dojo_watcher;
#endif
#if defined(DOJO_PACKED_CALL) && !defined(DOJO_PART)
void $name$_packed_watch_teams(const struct dojo_team_watcher *watcher) { dojo_watcher = watcher; }
#endif
