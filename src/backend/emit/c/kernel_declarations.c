// A kernel's exports, in NAME.h.
/* Arrays are dense and row-major, and need only their elements' alignment. One that is written
 * may not overlap another argument. Calls are re-entrant.
$arguments$ */
$plain$
/* The bytes of workspace that a call needs, or 0 if the sizes are not valid. */
$workspace_bytes$
/* The same as $name$(), but it never allocates. The workspace needs no alignment and no initial
 * content, and serves one call at a time. */
$with_workspace$
/* What a code means, as a static string. */
$error_string$
