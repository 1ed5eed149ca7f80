#include "binding.h"

#include <stdlib.h>
#include <string.h>

nvrtcResult cf_nvrtc_version(uintptr_t nvrtc, int *major, int *minor) {
  return ((cf_nvrtc *)nvrtc)->nvrtcVersion(major, minor);
}

static nvrtcResult fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                         nvrtcResult (*get)(nvrtcProgram, char *), cf_output *output) {
  size_t size = 0;
  nvrtcResult status = get_size(program, &size);
  if (status || !size) return status;
  if (!(output->data = malloc(size))) return CF_NO_MEMORY;
  output->size = size;
  return get(program, output->data);
}

// `strings` holds, each ended by a NUL: the source, its name, the headers, their
// names, and the options.
nvrtcResult cf_compile(uintptr_t nvrtc, const char *strings, int headers, int options, cf_output *outputs) {
  const cf_nvrtc *f = (cf_nvrtc *)nvrtc;
  int count = 2 + 2 * headers + options;
  const char **list = malloc(count * sizeof *list);
  if (!list) return CF_NO_MEMORY;
  for (int i = 0; i < count; strings += strlen(strings) + 1) list[i++] = strings;

  nvrtcProgram program = 0;
  nvrtcResult status = f->nvrtcCreateProgram(&program, list[0], list[1], headers, list + 2, list + 2 + headers);
  if (!status) {
    status = f->nvrtcCompileProgram(program, options, list + 2 + 2 * headers);
    nvrtcResult logged = fetch(program, f->nvrtcGetProgramLogSize, f->nvrtcGetProgramLog, &outputs[CF_LOG]);
    status = status ?: logged ?: fetch(program, f->nvrtcGetPTXSize, f->nvrtcGetPTX, &outputs[CF_PTX])
                 ?: fetch(program, f->nvrtcGetCUBINSize, f->nvrtcGetCUBIN, &outputs[CF_CUBIN]);
    f->nvrtcDestroyProgram(&program);
  }
  free(list);
  return status;
}
