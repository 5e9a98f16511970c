#ifndef FTBENCH_GROUP_H
#define FTBENCH_GROUP_H

/* The ranks first + i * stride, for i below size. This rank is member `me`. */
typedef struct {
    int first, stride, size, me;
} Group;

static inline int group_rank(Group group, int member) {
    return group.first + member * group.stride;
}

#endif
