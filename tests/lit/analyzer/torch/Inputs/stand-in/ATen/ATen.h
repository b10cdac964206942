#include <torch.inc>
