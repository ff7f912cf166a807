"""The searches of the other tuners. They run in an environment of their own, and leave libraries
that the race calls just as it calls Dojo's."""
