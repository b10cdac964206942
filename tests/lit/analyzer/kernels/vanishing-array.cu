// nvcc keeps no array whose elements are each used only in the iteration that sets them.
// RUN: %check %s --args= | %expect %s --check-prefix GONE
// GONE: fits h100
// RUN: %check %s --args= -- -DREAD_BACK | %expect %s --check-prefix KEPT
// KEPT: warning: {{.*}} [local-memory-reservation]
__global__ void squares(float* out) {
  float table[10240];
  float sum = 0;
  for (int i = 0; i < 10240; ++i) {
    table[i] = out[i];
    sum += table[i] * table[i];
  }
#ifdef READ_BACK
  sum += table[threadIdx.x];
#endif
  out[0] = sum;
}

int main() {
  float* out;
  cudaMalloc(&out, 10240 * sizeof(float));
  squares<<<1, 32>>>(out);
  cudaFree(out);
}
