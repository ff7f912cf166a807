// NAME.h.
/* $name$: made by Dojo for the target $target$$needs$$threads$. */
#ifndef DOJO_$name$_H
#define DOJO_$name$_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
$includes$
#ifdef __cplusplus
extern "C" {
#endif

/* What a call returns. Nothing is written after any error but one that the data cause, such as a
 * bad subscript, after which the results are unspecified. */
enum {
$codes$};
$alias$
$declarations$#ifdef __cplusplus
}
#endif

#endif
