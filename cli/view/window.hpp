#pragma once

#include <framelane/framelane.hpp>
#include <memory>
#include <string>
#include <vector>

struct GLFWwindow;

namespace cli {

/// A window that shows one picture, scaled to fit. Only wake() may be called from another thread
/// than the one that made it.
class Window {
 public:
  enum class Key { pause, snapshot, quit };

  Window(framelane::Size size, int device);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  /// An RGBA texture.
  const framelane::Frame& picture() const { return *picture_; }

  void draw(bool with_picture);
  void set_title(const std::string& title);

  /// Waits for keys, a wake() or the time limit. Closing the window counts as Key::quit.
  std::vector<Key> wait(double seconds);
  static void wake();

  /// Whether it was uncovered or resized since the last draw().
  bool damaged() const { return damaged_; }

 private:
  struct Session {
    Session();
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();
  };

  Session session_;  ///< It owns the window and its context.
  framelane::Size size_;
  GLFWwindow* window_;
  std::optional<framelane::Frame> picture_;
  std::vector<Key> keys_;
  bool damaged_ = true;
};

}  // namespace cli
