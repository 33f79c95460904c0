// A vertex buffer that a kernel and OpenGL take turns on.

#include <cstdio>
#include <framelane/framelane.hpp>
#include <vector>

#include "headless_gl.hpp"

__global__ void rise(float4* points) {
  points[threadIdx.x].y += 1;
}

int main() try {
  if (framelane::gpu_count() == 0) {
    std::puts("needs a GPU");
    return 77;
  }
  const HeadlessGl context;
  std::vector<float4> points(256);
  const GLuint name = make_buffer(points.size() * sizeof(float4), points.data());
  const framelane::Frame vertices = framelane::gl::buffer(
      name, {.size = {256, 1}, .format = "f32x4", .row_order = framelane::RowOrder::top_first});

  const cudaStream_t stream = cudaStreamPerThread;
  for (int step = 0; step < 10; ++step) {
    {
      const auto access = vertices.modify(stream);
      rise<<<1, 256, 0, stream>>>(access.as<float4>());
    }
    // glDrawArrays goes here, and sees this step's points.
  }
  glGetBufferSubData(GL_ARRAY_BUFFER, 0, points.size() * sizeof(float4), points.data());
  return points.back().y == 10 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
