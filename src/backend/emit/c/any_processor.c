// For code that needs no test of the processor.
#define DOJO_ANYWHERE
#define dojo_processor_suits() true
