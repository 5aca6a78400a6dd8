#include <png.h>

#include <bit>
#include <csetjmp>

#include "apps/io/codecs.hpp"

namespace numagauge::codecs {
namespace {

// Owns libpng's state, and turns its long jumps into a return value.
class PngSession {
 public:
  enum class Mode { read, write };

  explicit PngSession(Mode mode) : mode_(mode) {
    if (mode == Mode::read) {
      png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
    } else {
      png_ = png_create_write_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
    }
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    // Our own limit on memory decides, not libpng's million pixels a side.
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  PngSession(const PngSession&) = delete;
  PngSession& operator=(const PngSession&) = delete;
  ~PngSession() {
    if (mode_ == Mode::read) {
      png_destroy_read_struct(&png_, &info_, nullptr);
    } else {
      png_destroy_write_struct(&png_, &info_);
    }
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
    static_cast<PngSession*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }
  static void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

  Mode mode_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::string error_;
};

void use_host_order(png_structp png) {
  if constexpr (std::endian::native == std::endian::little) png_set_swap(png);
}

// The image's shape once palettes, transparent colours and small depths have been expanded.
ImageShape expanded_shape(png_structp png, png_infop info) {
  const int colour_type = png_get_color_type(png, info);
  const bool has_colour = (colour_type & PNG_COLOR_MASK_COLOR) != 0;
  const bool has_transparent_colour = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  const bool has_alpha = (colour_type & PNG_COLOR_MASK_ALPHA) != 0 || has_transparent_colour;
  return {.width = png_get_image_width(png, info),
          .height = png_get_image_height(png, info),
          .channels = (has_colour ? 3U : 1U) + (has_alpha ? 1U : 0U),
          .sample_bytes = png_get_bit_depth(png, info) == 16 ? 2U : 1U};
}

}  // namespace

Image read_png(std::FILE* file, Bytes limit) {
  PngSession session(PngSession::Mode::read);
  ImageShape shape;
  const bool has_header = session.attempt([&](png_structp png, png_infop info) {
    png_init_io(png, file);
    png_read_info(png, info);
    shape = expanded_shape(png, info);
  });
  if (!has_header) refuse_as_corrupt("PNG", session.error());

  Image image = allocate(shape, limit);
  const bool is_whole = session.attempt([&](png_structp png, png_infop info) {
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
  if (!is_whole) refuse_as_corrupt("PNG", session.error());
  return image;
}

bool write_png(std::FILE* file, const ImageShape& shape, const RowSource& rows) {
  // A low level, since an output may be gigabytes and higher ones take several times as long.
  constexpr int kCompressionLevel = 2;
  const int colour_type =
      (shape.is_grey() ? 0 : PNG_COLOR_MASK_COLOR) | (shape.has_alpha() ? PNG_COLOR_MASK_ALPHA : 0);
  PngSession session(PngSession::Mode::write);
  return session.attempt([&](png_structp png, png_infop info) {
    png_init_io(png, file);
    png_set_IHDR(png, info, shape.width, shape.height, static_cast<int>(8 * shape.sample_bytes),
                 colour_type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(png, kCompressionLevel);
    png_write_info(png, info);
    use_host_order(png);
    for (std::size_t y = 0; y < shape.height; ++y)
      png_write_row(png, reinterpret_cast<png_const_bytep>(rows(y)));
    png_write_end(png, nullptr);
  });
}

}  // namespace numagauge::codecs
