// Follows the calls of a model's entry, in NAME.h.
/* Writes the dimensions of one of the results above, which are counted from 0. */
$result_shape$
