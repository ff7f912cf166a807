// OpenCL's types, for gpu_types.c.
typedef cl_mem dojo_buffer;
typedef cl_command_queue dojo_queue;
typedef struct {
  cl_context context;
  cl_device_id device;
  cl_program program;
} dojo_state;
