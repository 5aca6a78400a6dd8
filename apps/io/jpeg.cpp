#include <array>
#include <csetjmp>
#include <vector>

#include "apps/io/codecs.hpp"

// These two need size_t and FILE declared, and must come in this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace numagauge::codecs {
namespace {

// Owns libjpeg's state, and turns its long jumps into an InputError.
class Decoder {
 public:
  Decoder() {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&state_); }

  // `step` must hold nothing that needs a destructor.
  template <typename Step>
  void run(const Step& step) {
    if (setjmp(escape_) != 0) corrupt("JPEG", message_.data());
    step(state_);
  }

 private:
  static void on_error(j_common_ptr state) {
    auto* self = static_cast<Decoder*>(state->client_data);
    state->err->format_message(state, self->message_.data());
    std::longjmp(self->escape_, 1);
  }
  // libjpeg only warns of missing data, and paints the rest grey. Quirks that lose no pixel pass.
  static void on_message(j_common_ptr state, int level) {
    const int code = state->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless) on_error(state);
  }

  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

// Adobe's programs store the inks inverted.
void inks_to_rgb(const std::vector<JSAMPLE>& inks, bool inverted, JSAMPLE* rgb) {
  const auto light = [&](std::size_t index) { return inverted ? inks[index] : 255 - inks[index]; };
  for (std::size_t pixel = 0; pixel < inks.size() / 4; ++pixel) {
    for (std::size_t channel = 0; channel < 3; ++channel) {
      rgb[3 * pixel + channel] =
          static_cast<JSAMPLE>((light(4 * pixel + channel) * light(4 * pixel + 3) + 127) / 255);
    }
  }
}

}  // namespace

Image read_jpeg(std::FILE* file, Bytes limit) {
  Decoder decoder;
  ImageShape shape;
  bool cmyk = false;
  decoder.run([&](jpeg_decompress_struct& state) {
    jpeg_create_decompress(&state);
    jpeg_stdio_src(&state, file);
    jpeg_read_header(&state, TRUE);
    cmyk = state.out_color_space == JCS_CMYK;
    if (!cmyk && state.out_color_space != JCS_GRAYSCALE) state.out_color_space = JCS_RGB;
    shape = {state.image_width, state.image_height,
             state.out_color_space == JCS_GRAYSCALE ? 1U : 3U};
  });
  Image image = allocate(shape, limit);
  std::vector<JSAMPLE> inks(cmyk ? 4 * shape.width : 0);
  decoder.run([&](jpeg_decompress_struct& state) {
    jpeg_start_decompress(&state);
    for (std::size_t y = 0; y < shape.height; ++y) {
      auto* row = reinterpret_cast<JSAMPLE*>(image.row(y));
      JSAMPROW target = cmyk ? inks.data() : row;
      jpeg_read_scanlines(&state, &target, 1);
      inks_to_rgb(inks, state.saw_Adobe_marker != 0, row);
    }
    jpeg_finish_decompress(&state);
  });
  return image;
}

}  // namespace numagauge::codecs
