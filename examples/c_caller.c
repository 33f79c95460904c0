/* The main job from C99, with the library loaded at run time: c_caller LIBRARY OUTPUT */

#include <framelane/framelane.h>
#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define LIBRARY "framelane.dll"
#define dlopen(name, flags) LoadLibraryA(name)
#define dlsym(library, name) (void*)(uintptr_t)GetProcAddress(library, name)
#define dlerror() "cannot load the library"
#define dlclose FreeLibrary
#else
#include <dlfcn.h>
#define LIBRARY "libframelane.so.1"
#endif

static struct {
  const char* (*last_error)(void);
  fl_status (*frame_spec_init)(fl_frame_spec*, size_t);
  fl_status (*recorder_options_init)(fl_recorder_options*, size_t);
  fl_status (*recorder_open)(const char*, const fl_frame_spec*, const fl_recorder_options*,
                             fl_recorder**);
  fl_status (*recorder_push)(fl_recorder*, const void*, size_t, int64_t);
  fl_status (*recorder_finish)(fl_recorder*);
  fl_status (*recorder_get_stats)(const fl_recorder*, fl_recorder_stats*, size_t);
  void (*recorder_release)(fl_recorder*);
} fl;

#define LOAD(library, name) ((*(void**)& fl.name = dlsym(library, "fl_" #name)) != NULL)

enum { WIDTH = 640, HEIGHT = 480, FRAMES = 30 };

static fl_status record(const char* path, fl_recorder_stats* stats) {
  static unsigned char image[HEIGHT][WIDTH];
  fl_frame_spec spec;
  fl_recorder_options options;
  fl_recorder* recorder = NULL;

  fl.frame_spec_init(&spec, sizeof spec);
  spec.format = "BayerBG8";
  spec.width = WIDTH;
  spec.height = HEIGHT;
  spec.matrix = FL_MATRIX_BT709;
  fl.recorder_options_init(&options, sizeof options);
  options.fps = 100;
  options.overwrite = 1;

  fl_status status = fl.recorder_open(path, &spec, &options, &recorder);
  for (int i = 0; i < FRAMES && status == FL_OK; ++i) {
    memset(image, 8 * i, sizeof image);
    status = fl.recorder_push(recorder, image, WIDTH, FL_NO_TIMESTAMP);
  }
  if (status == FL_OK) status = fl.recorder_finish(recorder);
  if (status == FL_OK) status = fl.recorder_get_stats(recorder, stats, sizeof *stats);
  fl.recorder_release(recorder);
  return status;
}

int main(int argc, char** argv) {
  void* const library = dlopen(argc > 1 ? argv[1] : LIBRARY, RTLD_NOW);
  const int loaded = library && LOAD(library, last_error) && LOAD(library, frame_spec_init) &&
                     LOAD(library, recorder_options_init) && LOAD(library, recorder_open) &&
                     LOAD(library, recorder_push) && LOAD(library, recorder_finish) &&
                     LOAD(library, recorder_get_stats) && LOAD(library, recorder_release);
  if (!loaded) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  fl_recorder_stats stats;
  if (record(argc > 2 ? argv[2] : "from_c.mp4", &stats) != FL_OK) {
    fprintf(stderr, "%s\n", fl.last_error());
    return 1;
  }
  dlclose(library);
  return stats.frames_out == FRAMES ? 0 : 1;
}
