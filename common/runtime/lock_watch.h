#ifndef FTBENCH_LOCK_WATCH_H
#define FTBENCH_LOCK_WATCH_H

/* Ends the watch on ulimit -l that starts before main, for a run that needs no card. */
void lock_watch_stop(void);

#endif
