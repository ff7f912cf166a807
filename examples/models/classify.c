/* Prints the five likeliest labels of a picture, from ResNet-18. docs/models.md has the commands.
 * usage: classify resnet18.weights labels.txt picture.ppm */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "resnet18.h"

enum { SIDE = 224, CLASSES = 1000, SHOWN = 5, LONGEST_SIDE = 30000 };

typedef struct {
  int width;
  int height;
  unsigned char *rgb;
} picture;

static void stop(const char *what, const char *why) {
  fprintf(stderr, "%s: %s\n", what, why);
  exit(1);
}

static FILE *open_or_stop(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) stop(path, "cannot be opened");
  return file;
}

/* The next number of a PPM header, or 0. */
static int header_number(FILE *file) {
  int number = 0;
  char hash[2];
  while (fscanf(file, " %1[#]%*[^\n]", hash) == 1) continue;
  return fscanf(file, "%5d", &number) == 1 && number <= LONGEST_SIDE ? number : 0;
}

static picture read_ppm(const char *path) {
  FILE *file = open_or_stop(path);
  const int is_ppm = fgetc(file) == 'P' && fgetc(file) == '6';
  picture image;
  image.width = header_number(file);
  image.height = header_number(file);
  if (!is_ppm || image.width < 1 || image.height < 1 || header_number(file) != 255) {
    stop(path, "is not a binary PPM file with 8 bits a colour");
  }
  fgetc(file);
  const size_t bytes = (size_t)3 * image.width * image.height;
  image.rgb = malloc(bytes);
  if (!image.rgb || fread(image.rgb, 1, bytes, file) != bytes) stop(path, "cannot be read whole");
  fclose(file);
  return image;
}

/* One colour of the square of pixels that starts at a place, from 0 to 1. */
static float mean_colour(picture image, int left, int top, int side, int colour) {
  float total = 0;
  for (int y = top; y < top + side; ++y) {
    for (int x = left; x < left + side; ++x) {
      total += image.rgb[3 * ((size_t)y * image.width + x) + colour];
    }
  }
  return total / (255.0f * side * side);
}

/* Shrinks the picture's central square, and scales its colours as the model was trained with. */
static void prepare(picture image, float pixels[3][SIDE][SIDE]) {
  const float mean[3] = {0.485f, 0.456f, 0.406f};
  const float deviation[3] = {0.229f, 0.224f, 0.225f};
  const int side = image.width < image.height ? image.width : image.height;
  const int cell = side > SIDE ? side / SIDE : 1;
  for (int colour = 0; colour < 3; ++colour) {
    for (int y = 0; y < SIDE; ++y) {
      for (int x = 0; x < SIDE; ++x) {
        const int left = (image.width - side) / 2 + x * side / SIDE;
        const int top = (image.height - side) / 2 + y * side / SIDE;
        const float value = mean_colour(image, left, top, cell, colour);
        pixels[colour][y][x] = (value - mean[colour]) / deviation[colour];
      }
    }
  }
}

static void print_likeliest(float logits[CLASSES], const char *labels_path) {
  static char labels[CLASSES][256];
  FILE *file = open_or_stop(labels_path);
  float total = 0;
  for (int label = 0; label < CLASSES; ++label) {
    if (!fgets(labels[label], sizeof labels[label], file)) stop(labels_path, "has too few lines");
    labels[label][strcspn(labels[label], "\r\n")] = '\0';
    total += expf(logits[label]);
  }
  fclose(file);
  for (int rank = 0; rank < SHOWN; ++rank) {
    int best = 0;
    for (int label = 1; label < CLASSES; ++label) {
      if (logits[label] > logits[best]) best = label;
    }
    printf("%5.1f%%  %s\n", 100 * expf(logits[best]) / total, labels[best]);
    logits[best] = -INFINITY;
  }
}

int main(int argc, char **argv) {
  if (argc != 4) stop("usage", "classify resnet18.weights labels.txt picture.ppm");
  static float pixels[3][SIDE][SIDE];
  const picture image = read_ppm(argv[3]);
  prepare(image, pixels);
  free(image.rgb);

  resnet18_model *model;
  float logits[CLASSES];
  int code = resnet18_load(argv[1], &model);
  if (code == RESNET18_OK) code = resnet18_run(model, &pixels[0][0][0], logits);
  resnet18_free(model);
  if (code != RESNET18_OK) stop(argv[1], resnet18_error_string(code));

  print_likeliest(logits, argv[2]);
  return 0;
}
