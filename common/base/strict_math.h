/* Make puts this before every C file. Its flags come after the user's, but a compiler's wrapper may
 * add its own after those. */
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "The compiler assumes that no number is NaN, so no check could fail. Turn off its fast math."
#endif
