#include <png.h>

#include <array>
#include <bit>
#include <csetjmp>

#include "apps/io/codecs.hpp"

namespace numagauge::codecs {
namespace {

// Owns libpng's state, and turns its long jumps into a return value.
class Session {
 public:
  explicit Session(bool writing)
      : writing_(writing),
        png_((writing ? png_create_write_struct : png_create_read_struct)(
            PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) throw std::bad_alloc();
    // Our own limit on memory decides, not libpng's million pixels a side.
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    writing_ ? png_destroy_write_struct(&png_, &info_)
             : png_destroy_read_struct(&png_, &info_, nullptr);
  }

  // `step` must hold nothing that needs a destructor.
  template <typename Step>
  bool attempt(const Step& step) {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    step(png_, info_);
    return true;
  }
  const std::string& error() const { return error_; }

 private:
  static void on_error(png_structp png, png_const_charp message) {
    static_cast<Session*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }
  static void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

  bool writing_;
  png_structp png_;
  png_infop info_;
  std::string error_;
};

void use_host_order(png_structp png) {
  if constexpr (std::endian::native == std::endian::little) png_set_swap(png);
}

}  // namespace

Image read_png(std::FILE* file, Bytes limit) {
  Session session(false);
  ImageShape shape;
  const bool has_header = session.attempt([&](png_structp png, png_infop info) {
    png_init_io(png, file);
    png_read_info(png, info);
    const int colour = png_get_color_type(png, info);
    const bool alpha =
        (colour & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0;
    shape = {png_get_image_width(png, info), png_get_image_height(png, info),
             ((colour & PNG_COLOR_MASK_COLOR) != 0 ? 3U : 1U) + (alpha ? 1U : 0U),
             png_get_bit_depth(png, info) == 16 ? 2U : 1U};
  });
  if (!has_header) corrupt("PNG", session.error());
  Image image = allocate(shape, limit);
  const bool whole = session.attempt([&](png_structp png, png_infop info) {
    png_set_expand(png);
    use_host_order(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != shape.row_bytes())
      png_error(png, "its rows do not match its header");
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t y = 0; y < shape.height; ++y)
        png_read_row(png, reinterpret_cast<png_bytep>(image.row(y)), nullptr);
    }
    png_read_end(png, nullptr);
  });
  if (!whole) corrupt("PNG", session.error());
  return image;
}

bool write_png(std::FILE* file, const ImageShape& shape, const RowSource& rows) {
  static constexpr std::array kColours{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  return Session(true).attempt([&](png_structp png, png_infop info) {
    png_init_io(png, file);
    png_set_IHDR(png, info, shape.width, shape.height, static_cast<int>(8 * shape.sample_bytes),
                 kColours[shape.channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(png, 2);
    png_write_info(png, info);
    use_host_order(png);
    for (std::size_t y = 0; y < shape.height; ++y)
      png_write_row(png, reinterpret_cast<png_const_bytep>(rows(y)));
    png_write_end(png, nullptr);
  });
}

}  // namespace numagauge::codecs
