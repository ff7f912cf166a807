#include <gtest/gtest.h>
// Replace this file.
