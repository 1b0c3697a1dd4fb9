/* The parts of one test program. Each adds its cases. */
#pragma once

void add_reader_tests(void);
