#include "pool.h"

#include "base/integers.h"
#include "base/memory.h"
#include "machine/memory_limits.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A program may count on the memory of a plan that it has destroyed. */
enum { KEPT_SHARE_OF_FREE = 8 };

struct Pool {
    Workspace workspace;
    Carrier carrier;
    bool orders_turns;
    bool is_listed; /* new plans may join it */
    uint64_t tickets, turn;
    pthread_cond_t turn_has_come;
    Pool *next;
};

/* Guards what follows, and a pool's counts. It is never held while a rank waits for another. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Pool *pools; /* oldest first */
static bool has_freed_one;
static int64_t keepable_bytes; /* a sum that was found small enough to keep */

static void destroy(Pool *pool) {
    workspace_empty(&pool->workspace);
    MPI_Comm_free(&pool->workspace.comm);
    free(pool->workspace.options);
    free(pool);
}

static void unlist(Pool *pool) {
    for (Pool **place = &pools; *place; place = &(*place)->next)
        if (*place == pool) {
            *place = pool->next;
            break;
        }
    pool->is_listed = false;
}

/* Ranks outside a pool keep memory on its node too. */
static int keepers_on_node(const Pool *pool) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return (int)max64(pool->workspace.size.node_ranks, min64(ranks, sysconf(_SC_NPROCESSORS_ONLN)));
}

/* A window stays until MPI ends, since to free it waits for all ranks. Other memory stays for a
 * program that plans anew for each transform, which would else spend its gain on allocating. */
static bool is_kept_unused(const Pool *pool) {
    if (pool->carrier == ON_RMA)
        return true;
    if (!pool->is_listed || !has_freed_one || !pool->workspace.segment)
        return false;
    int64_t bytes = 0;
    for (const Pool *each = pools; each; each = each->next)
        bytes += each->workspace.users ? 0 : each->workspace.size.bytes;
    if (bytes > keepable_bytes &&
        check_memory_beside(KEPT_SHARE_OF_FREE * bytes, 0, keepers_on_node(pool), &(Error){0}))
        keepable_bytes = bytes;
    return bytes <= keepable_bytes;
}

void pool_leave(Pool *pool) {
    pthread_mutex_lock(&lock);
    bool ends = !--pool->workspace.users && !is_kept_unused(pool);
    if (ends)
        unlist(pool);
    has_freed_one |= ends;
    pthread_mutex_unlock(&lock);
    if (ends)
        destroy(pool);
}

void pools_clean_up(void) {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    for (Pool *unused; !has_ended; destroy(unused)) {
        pthread_mutex_lock(&lock);
        for (unused = pools; unused && (unused->workspace.users || unused->carrier == ON_RMA);)
            unused = unused->next;
        if (unused)
            unlist(unused);
        pthread_mutex_unlock(&lock);
        if (!unused)
            return;
    }
}

static int free_windows(MPI_Comm self, int key, void *value, void *state) {
    (void)self, (void)key, (void)value, (void)state;
    for (Pool *pool = pools; pool; pool = pool->next)
        if (pool->carrier == ON_RMA)
            workspace_empty(&pool->workspace);
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
static void free_windows_at_the_end(void) {
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_windows, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static bool suits(const Pool *pool, MPI_Comm comm) {
    int likeness = MPI_UNEQUAL;
    MPI_Comm_compare(pool->workspace.comm, comm, &likeness);
    return likeness == MPI_CONGRUENT && strcmp(pool->workspace.options, options_text()) == 0;
}

static Pool *join_listed(MPI_Comm comm) {
    pthread_mutex_lock(&lock);
    Pool *pool = pools;
    while (pool && !suits(pool, comm))
        pool = pool->next;
    if (pool)
        pool->workspace.users++;
    pthread_mutex_unlock(&lock);
    return pool;
}

static Pool *create(MPI_Comm comm, Carrier carrier, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    Pool *pool = calloc(1, sizeof *pool);
    char *options = strdup(options_text());
    int level = MPI_THREAD_SINGLE;
    int ranks = 0;
    MPI_Query_thread(&level);
    MPI_Comm_size(comm, &ranks);
    int any[] = {!pool || !options, level == MPI_THREAD_MULTIPLE && ranks > 1};
    MPI_Allreduce(MPI_IN_PLACE, any, COUNT_OF(any), MPI_INT, MPI_MAX, comm);
    if (any[0] || !pool) {
        free(pool);
        free(options);
        fail_for_tables(error);
        return NULL;
    }
    *pool = (Pool){.workspace = {.options = options, .users = 1},
                   .carrier = carrier,
                   .orders_turns = any[1],
                   .is_listed = true,
                   .turn_has_come = PTHREAD_COND_INITIALIZER};
    MPI_Comm_dup(comm, &pool->workspace.comm);
    if (carrier == ON_RMA)
        pthread_once(&once, free_windows_at_the_end);
    pthread_mutex_lock(&lock);
    Pool **end = &pools;
    while (*end)
        end = &(*end)->next;
    *end = pool;
    pthread_mutex_unlock(&lock);
    return pool;
}

/* Ranks destroy plans at different times, so some may have freed a pool that others still have. */
Pool *pool_join(MPI_Comm comm, Carrier carrier, Error *error) {
    Pool *pool = join_listed(comm);
    int all_have_it = pool != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &all_have_it, 1, MPI_INT, MPI_MIN, comm);
    if (all_have_it)
        return pool;
    if (pool) {
        pthread_mutex_lock(&lock);
        unlist(pool);
        pthread_mutex_unlock(&lock);
        pool_leave(pool);
    }
    return create(comm, carrier, error);
}

bool pool_orders_turns(const Pool *pool) {
    return pool->orders_turns;
}

/* Rank 0 gives out a ticket once all ranks have asked, so no turn waits for a thread that is not
 * there yet. */
Workspace *pool_begin_turn(Pool *pool, MPI_Comm comm) {
    uint64_t ticket = 0;
    if (pool->orders_turns)
        MPI_Reduce(&(int){0}, &(int){0}, 1, MPI_INT, MPI_MAX, 0, comm);
    pthread_mutex_lock(&lock);
    ticket = pool->tickets++;
    pthread_mutex_unlock(&lock);
    if (pool->orders_turns)
        MPI_Bcast(&ticket, 1, MPI_UINT64_T, 0, comm);
    pthread_mutex_lock(&lock);
    while (pool->turn != ticket)
        pthread_cond_wait(&pool->turn_has_come, &lock);
    pthread_mutex_unlock(&lock);
    return &pool->workspace;
}

void pool_end_turn(Pool *pool) {
    pthread_mutex_lock(&lock);
    pool->turn++;
    pthread_cond_broadcast(&pool->turn_has_come);
    pthread_mutex_unlock(&lock);
}
