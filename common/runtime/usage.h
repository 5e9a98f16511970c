/* What a rank got of its CPUs while it was being timed, by Linux's own accounts. */
#ifndef FTBENCH_USAGE_H
#define FTBENCH_USAGE_H

/* Totals over the stretches between usage_resume and usage_pause. Start from zeros. */
typedef struct {
    double wall, cpu; /* seconds */
    double queued;    /* that its threads were ready, and waited for a CPU */
    double packets;   /* that its CPU spent on the kernel's network work */
    double stolen;    /* that the hypervisor gave its CPU to other machines */
    double switches;  /* involuntary ones */
    int processor;    /* on which it last resumed */
} Usage;

/* Of all threads of this process. */
double cpu_seconds(void);

void usage_resume(Usage *usage);
void usage_pause(Usage *usage);
void usage_add(Usage *total, const Usage *more);

/* The seconds that other programs took from a rank of so many threads. A rank that sleeps loses
 * none, nor does one that waits for its own helper threads or for its own packets. */
double usage_lost(const Usage *usage, int threads);

#endif
