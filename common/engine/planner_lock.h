/* FFTW's planner and wisdom are the process's, and only one thread may use them at a time. Nothing
 * that holds this lock communicates, so threads may reach it in any order on different ranks. */
#ifndef FTBENCH_PLANNER_LOCK_H
#define FTBENCH_PLANNER_LOCK_H

void lock_planner(void);
void unlock_planner(void);

#endif
