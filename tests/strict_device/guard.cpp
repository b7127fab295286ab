// What torch lacks, without a card, before autograd accepts tensors that say `cuda`.
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/StorageImpl.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
using namespace c10;
extern "C" {
int PyGILState_Ensure();
void PyGILState_Release(int);
void* PyErr_GetRaisedException();
void PyErr_SetRaisedException(void*);
}
static long (*answer)(char, long, long), events;
// Streams are also switched while an error leaves a backward pass, and the callback would eat it.
static long ask(char question, long stream, long other) {
  int lock = PyGILState_Ensure();
  void* error = PyErr_GetRaisedException();
  long result = answer(question, stream, other);
  PyErr_SetRaisedException(error);
  PyGILState_Release(lock);
  return result;
}
static const Device gpu(kCUDA, 0);
static Stream numbered(long id) { return Stream(Stream::UNSAFE, gpu, id); }
struct Guard : impl::DeviceGuardImplInterface {
  DeviceType type() const override { return kCUDA; }
  DeviceIndex deviceCount() const noexcept override { return 1; }
  Device getDevice() const override { return gpu; }
  Device exchangeDevice(Device) const override { return gpu; }
  void setDevice(Device) const override {}
  void uncheckedSetDevice(Device) const noexcept override {}
  Stream getDefaultStream(Device) const override { return numbered(0); }
  Stream getStream(Device) const override { return numbered(ask('g', 0, 0)); }
  Stream exchangeStream(Stream s) const override { return numbered(ask('x', s.id(), 0)); }
  bool isStreamCapturing(const Stream& s) const override { return ask('c', s.id(), 0); }
  void record(void** e, const Stream& s, DeviceIndex, EventFlag) const override {
    *e = (void*)++events; ask('e', s.id(), events); }
  void block(void* e, const Stream& s) const override { if (e) ask('w', s.id(), (long)e); }
  void recordDataPtrOnStream(const DataPtr& p, const Stream& s) const override {
    ask('r', s.id(), (long)&p - offsetof(StorageImpl, data_ptr_)); }
};
struct Hooks : at::CUDAHooksInterface {
  bool isBuilt() const override { return true; }
  long versionRuntimeCuDNN() const override { return 0; }
  long versionCuDNN() const override { return 0; }
  bool hasPrimaryContext(DeviceIndex) const override { return true; }
};
extern "C" void install(decltype(answer) python) {
  answer = python;
  new ((void*)&at::detail::getCUDAHooks()) Hooks();
  impl::DeviceGuardImplRegistrar(kCUDA, new Guard());
}
