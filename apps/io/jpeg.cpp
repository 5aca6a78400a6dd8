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
class JpegDecoder {
 public:
  JpegDecoder() {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&state_); }

  // `step` must hold nothing that needs a destructor.
  template <typename Step>
  void run(const Step& step) {
    if (setjmp(escape_) != 0) refuse_as_corrupt("JPEG", message_.data());
    step(state_);
  }

 private:
  static void on_error(j_common_ptr state) {
    auto* self = static_cast<JpegDecoder*>(state->client_data);
    state->err->format_message(state, self->message_.data());
    std::longjmp(self->escape_, 1);
  }
  // libjpeg only warns of missing data, and paints the rest grey. Quirks that lose no pixel pass.
  static void on_message(j_common_ptr state, int level) {
    const int code = state->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    const bool is_warning = level < 0;
    if (is_warning && !harmless) on_error(state);
  }

  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

constexpr std::size_t kInks = 4;  // cyan, magenta, yellow and black

// Each colour is the light that both its own ink and the black one let through.
void inks_to_rgb(const std::vector<JSAMPLE>& inks, bool inverted, JSAMPLE* rgb) {
  const auto light = [&](std::size_t index) { return inverted ? inks[index] : 255 - inks[index]; };
  for (std::size_t pixel = 0; pixel < inks.size() / kInks; ++pixel) {
    const int through_black = light(kInks * pixel + 3);
    for (std::size_t channel = 0; channel < 3; ++channel) {
      const int through_own = light(kInks * pixel + channel);
      rgb[3 * pixel + channel] = static_cast<JSAMPLE>((through_own * through_black + 127) / 255);
    }
  }
}

}  // namespace

Image read_jpeg(std::FILE* file, Bytes limit) {
  JpegDecoder decoder;
  ImageShape shape;
  bool has_inks = false;
  decoder.run([&](jpeg_decompress_struct& state) {
    jpeg_create_decompress(&state);
    jpeg_stdio_src(&state, file);
    jpeg_read_header(&state, TRUE);
    const bool is_grey = state.out_color_space == JCS_GRAYSCALE;
    // libjpeg converts every other colour space to RGB, but not this one.
    has_inks = state.out_color_space == JCS_CMYK;
    if (!is_grey && !has_inks) state.out_color_space = JCS_RGB;
    shape = {
        .width = state.image_width, .height = state.image_height, .channels = is_grey ? 1U : 3U};
  });

  Image image = allocate(shape, limit);
  std::vector<JSAMPLE> inks(has_inks ? kInks * shape.width : 0);
  decoder.run([&](jpeg_decompress_struct& state) {
    jpeg_start_decompress(&state);
    // Adobe's programs store the inks inverted.
    const bool inverted = state.saw_Adobe_marker != 0;
    for (std::size_t y = 0; y < shape.height; ++y) {
      auto* row = reinterpret_cast<JSAMPLE*>(image.row(y));
      JSAMPROW decoded = has_inks ? inks.data() : row;
      jpeg_read_scanlines(&state, &decoded, 1);
      if (has_inks) inks_to_rgb(inks, inverted, row);
    }
    jpeg_finish_decompress(&state);
  });
  return image;
}

}  // namespace numagauge::codecs
