/* Times an optimizer as a compiler uses it, through SPIRV-Tools' C interface. `cargo xtask bench` builds this twice,
 * once on each library.
 *
 * usage: library FLAG... -- MODULE...
 *
 * Each module gets an optimizer of its own, with validation on. It prints the CPU seconds that were spent in the library. */

#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void require(int holds, const char* what, const char* subject) {
  if (!holds) {
    fprintf(stderr, "error: cannot %s %s\n", what, subject);
    exit(1);
  }
}

static uint32_t* read_words(const char* path, size_t* count) {
  FILE* file = fopen(path, "rb");
  require(file && fseek(file, 0, SEEK_END) == 0, "open", path);
  *count = (size_t)ftell(file) / sizeof(uint32_t);
  rewind(file);
  uint32_t* words = calloc(*count + 1, sizeof *words);
  require(words && fread(words, sizeof *words, *count, file) == *count, "read", path);
  fclose(file);
  return words;
}

static clock_t time_run(const char** flags, size_t flag_count, const char* path) {
  size_t count;
  uint32_t* words = read_words(path, &count);
  spv_binary output = NULL;

  const clock_t start = clock();
  spv_optimizer_t* optimizer = spvOptimizerCreate(SPV_ENV_UNIVERSAL_1_6);
  spv_optimizer_options options = spvOptimizerOptionsCreate();
  require(spvOptimizerRegisterPassesFromFlags(optimizer, flags, flag_count), "register the passes for", path);
  require(spvOptimizerRun(optimizer, words, count, &output, options) == SPV_SUCCESS, "optimize", path);
  spvBinaryDestroy(output);
  spvOptimizerOptionsDestroy(options);
  spvOptimizerDestroy(optimizer);
  const clock_t end = clock();

  free(words);
  return end - start;
}

int main(int count, const char** arguments) {
  int separator = 1;
  while (separator < count && strcmp(arguments[separator], "--") != 0) separator++;
  clock_t spent = 0;
  for (int index = separator + 1; index < count; index++) {
    spent += time_run(arguments + 1, (size_t)separator - 1, arguments[index]);
  }
  printf("%f\n", (double)spent / CLOCKS_PER_SEC);
  return 0;
}
