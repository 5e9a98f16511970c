#include "ft/profile.h"

Profile profile_of(const Request *request, const Results *results) {
    const ftb_info *info = &results->setup.info;
    double inverses = (double)request->iterations;
    double bytes = 2 * (double)grid_elements(request->grid) * info->element_bytes * (inverses + 1);
    double copying = (inverses + 1) * results->setup.copy_seconds;
    Profile profile = {.count = info->passes, .ceiling_seconds = info->passes * copying};
    for (int i = 0; i < info->passes; i++) {
        Phase phase = i + 1 == info->passes ? FTB_LAST_PASS : FTB_FIRST_PASS + i;
        double seconds = results->phases[phase].mean;
        double flops = (info->flops[0][i] + inverses * info->flops[1][i]) / seconds;
        profile.passes[i] = (PassRate){.phase = phase,
                                       .bytes_per_second = bytes / seconds,
                                       .flops = flops,
                                       .memory_share = copying / seconds,
                                       .arithmetic_share = flops / results->setup.peak_flops};
    }
    return profile;
}
