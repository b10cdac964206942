// Analysed without closed.cu, which the traced program was linked with.
void solve(float* matrix);

int main() {
  float* matrix;
  cudaMalloc(&matrix, 64 << 20);
  solve(matrix);
  cudaFree(matrix);
}
