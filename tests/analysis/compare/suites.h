/* The parts of the test of comparisons. */
#pragma once

void add_diff_tests(void);
void add_noise_tests(void);
