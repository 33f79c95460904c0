#include <nanobind/ndarray.h>

#include <memory>

#include "bindings.hpp"
#include "errands.hpp"

// nanobind's own arrays know nothing of streams, and take the GIL in their deleter.
namespace core {
namespace {

using Tensor = nb::dlpack::dltensor;
using Numbers = std::vector<int64_t>;

struct Legacy {
  static constexpr const char* name = "dltensor";
  static constexpr const char* used_name = "used_dltensor";

  Tensor tensor;
  void* context = nullptr;
  void (*deleter)(Legacy*) = nullptr;
};

struct Versioned {
  static constexpr const char* name = "dltensor_versioned";
  static constexpr const char* used_name = "used_dltensor_versioned";
  static constexpr uint64_t read_only = 1;
  static constexpr uint64_t copied = 2;

  uint32_t major = 1;
  uint32_t minor = 0;
  void* context = nullptr;
  void (*deleter)(Versioned*) = nullptr;
  uint64_t flags = 0;
  Tensor tensor;
};

template <class Managed>
Managed* unclaimed(nb::handle capsule) {
  if (!PyCapsule_IsValid(capsule.ptr(), Managed::name)) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::name));
}

/// Another library's tensor, whose DLPack deleter is called when this is destroyed.
struct Import {
  std::shared_ptr<const Tensor> tensor;
  bool read_only = false;

  explicit Import(nb::handle capsule) {
    if (auto* const legacy = unclaimed<Legacy>(capsule)) {
      claim(capsule, legacy);
    } else if (auto* const versioned = unclaimed<Versioned>(capsule)) {
      if (versioned->major != 1) throw nb::buffer_error("the array needs DLPack 2 or later");
      read_only = (versioned->flags & (Versioned::read_only | Versioned::copied)) != 0;
      claim(capsule, versioned);
    } else {
      throw nb::type_error("__dlpack__ did not give an unused DLPack capsule");
    }
  }

  Numbers per_axis(const int64_t* numbers) const {
    return numbers ? Numbers(numbers, numbers + tensor->ndim) : Numbers();
  }

 private:
  template <class Managed>
  void claim(nb::handle capsule, Managed* managed) {
    PyCapsule_SetName(capsule.ptr(), Managed::used_name);
    tensor.reset(&managed->tensor, [managed](const Tensor*) {
      if (managed->deleter) managed->deleter(managed);
    });
  }
};

/// An access that lasts until the consumer calls the deleter.
struct Export {
  framelane::ReadAccess access;
  Numbers shape;
  Numbers strides;
  nb::handle owner;
};

template <class Managed>
nb::object capsule_of(Managed filled, Tensor tensor, std::unique_ptr<Export> exported) {
  auto managed = std::make_unique<Managed>(filled);
  managed->tensor = tensor;
  managed->context = exported.get();
  managed->deleter = [](Managed* done) {
    const nb::handle owner = static_cast<Export*>(done->context)->owner;
    delete static_cast<Export*>(done->context);
    delete done;
    drop_later(owner);
  };
  PyObject* const capsule = PyCapsule_New(managed.get(), Managed::name, [](PyObject* self) {
    if (auto* const unwanted = unclaimed<Managed>(self)) unwanted->deleter(unwanted);
  });
  if (!capsule) throw nb::python_error();
  exported.release()->owner.inc_ref();
  std::ignore = managed.release();
  return nb::steal(capsule);
}

/// Takes `access` over. Strides are in samples.
nb::object export_access(framelane::ReadAccess& access, Numbers shape, Numbers strides,
                         std::array<uint8_t, 2> code_and_bits, std::array<int32_t, 2> device,
                         nb::handle owner, bool versioned, bool copied) {
  auto exported = std::make_unique<Export>(
      Export{std::move(access), std::move(shape), std::move(strides), owner});
  const Tensor tensor{.data = const_cast<uint8_t*>(exported->access.data()),
                      .device = {device[0], device[1]},
                      .ndim = static_cast<int32_t>(exported->shape.size()),
                      .dtype = {code_and_bits[0], code_and_bits[1], 1},
                      .shape = exported->shape.data(),
                      .strides = exported->strides.data()};
  if (!versioned) return capsule_of(Legacy(), tensor, std::move(exported));
  Versioned header;
  header.flags = copied ? Versioned::copied : 0;
  return capsule_of(header, tensor, std::move(exported));
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  nb::class_<Import>(module, "Import")
      .def(nb::init<nb::handle>())
      .def_ro("read_only", &Import::read_only)
      .def_prop_ro("address",
                   [](const Import& in) {
                     return reinterpret_cast<uintptr_t>(in.tensor->data) + in.tensor->byte_offset;
                   })
      .def_prop_ro("shape", [](const Import& in) { return in.per_axis(in.tensor->shape); })
      .def_prop_ro("strides", [](const Import& in) { return in.per_axis(in.tensor->strides); })
      .def_prop_ro("dtype", [](const Import& in) {
        const nb::dlpack::dtype type = in.tensor->dtype;
        return nb::make_tuple(type.code, type.bits, type.lanes);
      });
  module.def("export", export_access);
}

}  // namespace core
