#pragma once

#include <span>
#include <string_view>

#include "bindings.hpp"

namespace core {

/// An array on the host, as the buffer protocol shows it. NumPy takes many times as long to fill in
/// an __array_interface__. It needs the GIL to be made and to end.
class ArrayView {
 public:
  explicit ArrayView(nb::handle array, int flags = PyBUF_STRIDES | PyBUF_FORMAT) {
    if (PyObject_GetBuffer(array.ptr(), &view_, flags) != 0) throw nb::python_error();
  }
  ArrayView(const ArrayView&) = delete;
  ArrayView& operator=(const ArrayView&) = delete;
  ~ArrayView() { PyBuffer_Release(&view_); }

  const uint8_t* data() const { return static_cast<const uint8_t*>(view_.buf); }
  bool writable() const { return view_.readonly == 0; }
  std::span<const Py_ssize_t> shape() const { return {view_.shape, size_t(view_.ndim)}; }
  std::span<const Py_ssize_t> strides() const { return {view_.strides, size_t(view_.ndim)}; }
  std::string_view format() const { return view_.format; }  ///< Only with PyBUF_FORMAT.

 private:
  Py_buffer view_{};
};

}  // namespace core
