// Sets up the memory of a 7-billion-parameter language model: its weights, and the keys and values
// that it keeps for each token. A batch of 8 is too much for a 24 GB card.
// Usage: kv_cache [-b BATCH] [-t TOKENS]
#include <cuda_runtime.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                                                \
  do {                                                                             \
    const cudaError_t status = (call);                                             \
    if (status != cudaSuccess) {                                                   \
      std::fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(status)); \
      std::exit(1);                                                                \
    }                                                                              \
  } while (0)

using Half = std::uint16_t;

constexpr std::size_t layer_count = 32;
constexpr std::size_t width = 4096;
constexpr std::size_t vocabulary = 32000;

struct Layer {
  Half* weights;
  Half* keys;
  Half* values;
};

int main(int argc, char** argv) {
  std::size_t batch = 8;
  std::size_t tokens = 4096;
  for (int option; (option = getopt(argc, argv, "b:t:")) != -1;) {
    if (option == '?') return 2;
    if (option == 'b') batch = std::strtoul(optarg, nullptr, 10);
    if (option == 't') tokens = std::strtoul(optarg, nullptr, 10);
  }
  Half* embeddings;
  CHECK(cudaMalloc(&embeddings, vocabulary * width * sizeof(Half)));
  std::vector<Layer> layers(layer_count);
  for (Layer& layer : layers) {
    CHECK(cudaMalloc(&layer.weights, 12 * width * width * sizeof(Half)));
    CHECK(cudaMalloc(&layer.keys, batch * tokens * width * sizeof(Half)));
    CHECK(cudaMalloc(&layer.values, batch * tokens * width * sizeof(Half)));
  }
  float* logits;
  CHECK(cudaMallocHost(&logits, batch * vocabulary * sizeof(float)));
  std::printf("ready for %zu sequences of %zu tokens\n", batch, tokens);

  CHECK(cudaFreeHost(logits));
  for (const Layer& layer : layers) {
    for (Half* buffer : {layer.weights, layer.keys, layer.values}) CHECK(cudaFree(buffer));
  }
  CHECK(cudaFree(embeddings));
  return 0;
}
