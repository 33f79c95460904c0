#include "interop/gl_context.hpp"

#define EGL_NO_X11
#include <EGL/egl.h>

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <vector>

#include "base/error.hpp"
#include "base/immortal.hpp"
#include "base/loaded_library.hpp"
#include "interop/gl_frames.hpp"

namespace fl::gl {
namespace {

constexpr const char* egl_library = "libEGL.so.1";

/// EGL or GLX. The host loads it, perhaps later than it loads us.
class WindowSystem {
 public:
  WindowSystem(const char* library, const char* get_context, const char* get_function)
      : library_(library), get_context_name_(get_context), get_function_name_(get_function) {}

  const Functions* current() {
    if (!functions_) find();
    return functions_ && get_context_() ? functions_.load() : nullptr;
  }

 private:
  void find() {
    const std::lock_guard lock(mutex_);
    if (functions_) return;
    get_context_ = loaded_function<void*()>(library_, get_context_name_);
    const auto load = loaded_function<void*(const char*)>(library_, get_function_name_);
    if (get_context_ && load) functions_ = new Functions{load};
  }

  const char* library_;
  const char* get_context_name_;
  const char* get_function_name_;
  std::mutex mutex_;
  void* (*get_context_)() = nullptr;
  std::atomic<const Functions*> functions_ = nullptr;
};

struct WindowSystems {
  WindowSystem egl{egl_library, "eglGetCurrentContext", "eglGetProcAddress"};
  WindowSystem glx{"libGLX.so.0", "glXGetCurrentContext", "glXGetProcAddressARB"};
};

}  // namespace

/// A context's handle is reused once it is destroyed, and does not tell which contexts share its
/// objects. So a context is recognised by a token among its objects: a shader, never compiled,
/// whose source is unique.
struct ContextState {
  GLuint token = 0;
  std::string token_text;
  EGLDisplay egl_display = EGL_NO_DISPLAY;
  EGLContext egl_context = EGL_NO_CONTEXT;
  std::vector<std::function<void(const Functions*)>> clean_ups;

  bool is_current(const Functions& gl) const {
    if (!gl.IsShader(token)) return false;
    std::array<char, 64> text{};
    gl.GetShaderSource(token, text.size(), nullptr, text.data());
    return token_text == text.data();
  }

  /// Always false under GLX, which cannot be asked without risking an X error.
  bool destroyed() const {
    if (egl_context == EGL_NO_CONTEXT) return false;
    EGLint config = 0;
    const auto query = loaded_function<decltype(eglQueryContext)>(egl_library, "eglQueryContext");
    return query(egl_display, egl_context, EGL_CONFIG_ID, &config) == EGL_FALSE;
  }

  /// Returns false if it must wait for the context to be current.
  bool try_clean_up() const {
    const Functions* gl = current_functions();
    if (gl && !is_current(*gl)) gl = nullptr;
    if (!gl && !destroyed()) return false;
    for (const auto& clean_up : clean_ups) clean_up(gl);
    if (gl) gl->DeleteShader(token);
    return true;
  }
};

namespace {

struct Deferred {
  std::mutex mutex;
  std::list<ContextState> states;
  std::atomic<bool> any = false;  ///< Lets the frame path skip the lock.
};

}  // namespace

const Functions* current_functions() {
  auto& systems = immortal<WindowSystems>();
  const Functions* const functions = systems.egl.current();
  return functions ? functions : systems.glx.current();
}

Context::Context() : state_(std::make_unique<ContextState>()) {
  const Functions* const gl = current_functions();
  if (!gl) fail(Fault::gl, "no OpenGL context is current on this thread");
  collect();

  static std::atomic<uint64_t> serial = 0;
  state_->token_text = fmt::format("// framelane {} {}", static_cast<void*>(&serial), ++serial);
  const char* const text = state_->token_text.c_str();
  state_->token = gl->CreateShader(GL_VERTEX_SHADER);
  gl->ShaderSource(state_->token, 1, &text, nullptr);
  if (immortal<WindowSystems>().egl.current()) {
    state_->egl_display = loaded_function<EGLDisplay()>(egl_library, "eglGetCurrentDisplay")();
    state_->egl_context = loaded_function<EGLContext()>(egl_library, "eglGetCurrentContext")();
  }
}

Context::~Context() {
  collect();
  if (state_->try_clean_up()) return;
  auto& deferred = immortal<Deferred>();
  const std::lock_guard lock(deferred.mutex);
  deferred.states.push_back(std::move(*state_));
  deferred.any = true;
}

const Functions& Context::require_current() const {
  const Functions* const gl = current_functions();
  if (!gl) {
    fail(Fault::gl,
         "no OpenGL context is current on this thread; this frame needs the one that it was made "
         "in");
  }
  if (!state_->is_current(*gl)) {
    fail(Fault::gl,
         "the wrong OpenGL context is current; this frame needs the one that it was made in, or "
         "one that shares with it");
  }
  collect();
  return *gl;
}

std::string Context::renderer() const {
  const auto* const name = reinterpret_cast<const char*>(require_current().GetString(GL_RENDERER));
  return name ? name : "an unnamed renderer";
}

void Context::at_end(std::function<void(const Functions*)> clean_up) {
  state_->clean_ups.push_back(std::move(clean_up));
}

void collect() {
  auto& deferred = immortal<Deferred>();
  if (!deferred.any) return;
  const std::lock_guard lock(deferred.mutex);
  deferred.states.remove_if([](const ContextState& state) { return state.try_clean_up(); });
  deferred.any = !deferred.states.empty();
}

}  // namespace fl::gl
