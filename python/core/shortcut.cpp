#include <algorithm>

#include "array_view.hpp"
#include "errands.hpp"
#include "held.hpp"
#include "pictures.hpp"

namespace core {
namespace {

using namespace framelane;

/// Writes the arrays that are laid out just as one that the recorder has copied. Among many threads
/// each write runs with cold caches, and the usual checks would then hold the GIL for most of the
/// time.
class Shortcut {
 public:
  /// `copied` is one picture in one plane, of an array with the buffer protocol.
  Shortcut(nb::object recorder, const Pictures& copied)
      : owner_(std::move(recorder)),
        recorder_(nb::cast<Held<Recorder>&>(owner_).get()),
        type_(nb::borrow(copied.array.type())),
        plane_(copied.placement->planes.at(0)) {
    const ArrayView view(copied.array);
    shape_.assign(view.shape().begin(), view.shape().end());
    strides_.assign(view.strides().begin(), view.strides().end());
    format_ = view.format();
  }

  /// Returns false if the array is of another kind, or there was no room for it in time.
  bool try_write(nb::handle array) const try {
    if (!array.type().is(type_)) return false;
    const ArrayView view(array);
    if (!std::ranges::equal(view.shape(), shape_) ||
        !std::ranges::equal(view.strides(), strides_) || view.format() != format_)
      return false;
    run_errands();
    const auto [offset, pitch] = plane_;
    const ReleasedGil released;
    recorder_->push(view.data() + offset, pitch);
    return true;
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError)) throw;
    return false;  // Its type has no buffer format.
  } catch (const Error& error) {
    if (error.status() != FL_ERROR_TIMEOUT) throw;
    return false;
  }

 private:
  nb::object owner_;
  Recorder* recorder_;
  nb::object type_;
  std::pair<intptr_t, size_t> plane_;
  std::vector<Py_ssize_t> shape_;
  std::vector<Py_ssize_t> strides_;
  std::string format_;
};

}  // namespace

void bind_shortcut(nb::module_& module) {
  nb::class_<Shortcut>(module, "Shortcut")
      .def(nb::init<nb::object, const Pictures&>())
      .def("try_write", &Shortcut::try_write, nb::arg().none());
}

}  // namespace core
