#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

// Leaves a test, or its SetUp, that this machine cannot run. CI must run them all, so there it
// fails.
#define CANNOT_RUN(why)                                                  \
  do {                                                                   \
    if (std::getenv("CI") != nullptr) FAIL() << "cannot run: " << (why); \
    GTEST_SKIP() << "cannot run: " << (why);                             \
  } while (false)

#define CANNOT_RUN_UNLESS(condition, why) \
  do {                                    \
    if (!(condition)) CANNOT_RUN(why);    \
  } while (false)
