#include "view/window.hpp"

#define GLFW_INCLUDE_GLCOREARB
#include <GLFW/glfw3.h>
#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

namespace cli {
namespace {

[[noreturn]] void refuse(std::string_view what) {
  const char* reason = nullptr;
  glfwGetError(&reason);
  throw framelane::Error(
      FL_ERROR_UNAVAILABLE,
      fmt::format("{}: {}", what, reason ? reason : "no reason was given").c_str());
}

/// Looked up when called, so that the program links no OpenGL library.
template <class Function>
Function gl(const char* name) {
  return reinterpret_cast<Function>(glfwGetProcAddress(name));
}

GLFWwindow* open_window(framelane::Size size, framelane::Size room) {
  size = fitted(size, std::min(size.width, room.width), std::min(size.height, room.height));
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  GLFWwindow* const window =
      glfwCreateWindow(size.width, size.height, "framelane", nullptr, nullptr);
  if (!window) refuse("cannot open a window with OpenGL 3.3");
  return window;
}

/// The texture's framebuffer stays bound for reading, so that drawing is one blit.
GLuint make_texture(framelane::Size size) {
  GLint largest = 0;
  gl<PFNGLGETINTEGERVPROC>("glGetIntegerv")(GL_MAX_TEXTURE_SIZE, &largest);
  if (std::max(size.width, size.height) > largest) {
    const std::string message =
        fmt::format("this OpenGL shows sides of up to {} pixels, not {}x{}; use --crop", largest,
                    size.width, size.height);
    throw framelane::Error(FL_ERROR_UNAVAILABLE, message.c_str());
  }
  GLuint texture = 0;
  GLuint framebuffer = 0;
  gl<PFNGLGENTEXTURESPROC>("glGenTextures")(1, &texture);
  gl<PFNGLBINDTEXTUREPROC>("glBindTexture")(GL_TEXTURE_2D, texture);
  gl<PFNGLTEXPARAMETERIPROC>("glTexParameteri")(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
  gl<PFNGLTEXIMAGE2DPROC>("glTexImage2D")(GL_TEXTURE_2D, 0, GL_RGBA8, size.width, size.height, 0,
                                          GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  gl<PFNGLGENFRAMEBUFFERSPROC>("glGenFramebuffers")(1, &framebuffer);
  gl<PFNGLBINDFRAMEBUFFERPROC>("glBindFramebuffer")(GL_READ_FRAMEBUFFER, framebuffer);
  gl<PFNGLFRAMEBUFFERTEXTURE2DPROC>("glFramebufferTexture2D")(
      GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
  return texture;
}

Window& owner_of(GLFWwindow* window) {
  return *static_cast<Window*>(glfwGetWindowUserPointer(window));
}

}  // namespace

framelane::Size fitted(framelane::Size size, double width, double height) {
  const double scale = std::min(width / size.width, height / size.height);
  const auto side = [&](int full) {
    return std::max(1, static_cast<int>(std::lround(full * scale)));
  };
  return {side(size.width), side(size.height)};
}

Window::Display::Display() {
  if (glfwInit() == GLFW_FALSE) refuse("there is no display to open a window on");
}

Window::Display::~Display() {
  glfwTerminate();
}

framelane::Size Window::Display::room() const {
  constexpr int percent_of_screen = 90;
  GLFWmonitor* const monitor = glfwGetPrimaryMonitor();
  const GLFWvidmode* const screen = monitor ? glfwGetVideoMode(monitor) : nullptr;
  if (!screen) return {INT_MAX, INT_MAX};
  return {screen->width * percent_of_screen / 100, screen->height * percent_of_screen / 100};
}

Window::Window(const Display& display, framelane::Size size, int device)
    : size_(size), window_(open_window(size, display.room())) {
  glfwMakeContextCurrent(window_);
  glfwSwapInterval(1);
  glfwSetWindowUserPointer(window_, this);
  glfwSetWindowRefreshCallback(window_,
                               [](GLFWwindow* window) { owner_of(window).damaged_ = true; });
  glfwSetKeyCallback(
      window_, [](GLFWwindow* window, int key, int /*scancode*/, int action, int /*modifiers*/) {
        if (action != GLFW_PRESS) return;  // A key that is held down counts once.
        if (key == GLFW_KEY_SPACE) owner_of(window).keys_.push_back(Key::space);
        if (key == GLFW_KEY_ESCAPE) owner_of(window).keys_.push_back(Key::quit);
      });
  // Letters go by the keyboard's layout, not by their place on it.
  glfwSetCharCallback(window_, [](GLFWwindow* window, unsigned letter) {
    std::vector<Key>& keys = owner_of(window).keys_;
    if (letter == 's' || letter == 'S') keys.push_back(Key::snapshot);
    if (letter == 'q' || letter == 'Q') keys.push_back(Key::quit);
  });
  // The screen may be on another GPU than the work, and then the picture is copied.
  picture_ = framelane::gl::texture(
      make_texture(size),
      {.size = size,
       .format = "rgba",
       .row_order = framelane::RowOrder::top_first,
       .device = device == framelane::cpu ? framelane::cpu : framelane::auto_device});
}

void Window::draw(bool with_picture) {
  int width = 0;
  int height = 0;
  glfwGetFramebufferSize(window_, &width, &height);
  const framelane::Size shown = fitted(size_, width, height);
  const int left = (width - shown.width) / 2;
  const int bottom = (height - shown.height) / 2;
  gl<PFNGLCLEARPROC>("glClear")(GL_COLOR_BUFFER_BIT);
  if (with_picture) {
    gl<PFNGLBLITFRAMEBUFFERPROC>("glBlitFramebuffer")(0, 0, size_.width, size_.height, left,
                                                      bottom + shown.height, left + shown.width,
                                                      bottom, GL_COLOR_BUFFER_BIT, GL_LINEAR);
  }
  glfwSwapBuffers(window_);
  damaged_ = false;
}

void Window::set_title(const std::string& title) {
  glfwSetWindowTitle(window_, title.c_str());
}

std::vector<Window::Key> Window::wait(double seconds) {
  glfwWaitEventsTimeout(seconds);
  if (glfwWindowShouldClose(window_) == GLFW_TRUE) keys_.push_back(Key::quit);
  return std::exchange(keys_, {});
}

void Window::wake() {
  glfwPostEmptyEvent();
}

}  // namespace cli
