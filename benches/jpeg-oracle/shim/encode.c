/* Writes files with libjpeg's encoder. */

#include "trap.h"

/* These two are mirrored in src/encode.rs. */

typedef struct {
    uint32_t width, height;
    J_COLOR_SPACE space;
    int channels;
    uint8_t sampling[4][2];
    int quality;
    const unsigned (*quantisers)[DCTSIZE2]; /* a table for each component, or null */
    const jpeg_scan_info *scans;
    int scan_count;
    uint16_t restart_interval;
    bool optimise, arithmetic;
    const uint8_t *samples;
} Settings;

typedef struct {
    uint8_t *bytes; /* from malloc, unless there is a message */
    unsigned long length;
    char message[JMSG_LENGTH_MAX];
} Written;

typedef struct {
    struct jpeg_compress_struct out;
    struct jpeg_decompress_struct in;
    Trap trap;
} Session;

static void configure(j_compress_ptr info, const Settings *settings) {
    info->image_width = settings->width;
    info->image_height = settings->height;
    info->input_components = settings->channels;
    info->in_color_space = settings->space;
    jpeg_set_defaults(info);
    jpeg_set_colorspace(info, settings->space);
    jpeg_set_quality(info, settings->quality, FALSE);
    for (int i = 0; i < settings->channels; i++) {
        info->comp_info[i].h_samp_factor = settings->sampling[i][0];
        info->comp_info[i].v_samp_factor = settings->sampling[i][1];
        if (settings->quantisers) {
            jpeg_add_quant_table(info, i, settings->quantisers[i], 100, FALSE);
            info->comp_info[i].quant_tbl_no = i;
        }
    }
    /* The script also tells the library whether the file is progressive or lossless. */
    info->scan_info = settings->scans;
    info->num_scans = settings->scan_count;
    info->restart_interval = settings->restart_interval;
    info->optimize_coding = settings->optimise;
    info->arith_code = settings->arithmetic;
}

static void encode(Session *session, const Settings *settings, Written *written) {
    j_compress_ptr out = &session->out;
    if (setjmp(session->trap.jump))
        return;
    jpeg_create_compress(out);
    jpeg_mem_dest(out, &written->bytes, &written->length);
    configure(out, settings);
    jpeg_start_compress(out, TRUE);
    size_t stride = (size_t)settings->width * settings->channels;
    while (out->next_scanline < settings->height) {
        JSAMPROW row = (JSAMPROW)settings->samples + stride * out->next_scanline;
        jpeg_write_scanlines(out, &row, 1);
    }
    jpeg_finish_compress(out);
}

void oracle_encode(const Settings *settings, Written *written) {
    Session session = {0};
    session.out.err = set_trap(&session.trap, written->message);
    encode(&session, settings, written);
    jpeg_destroy_compress(&session.out);
}

static void make_progressive(Session *session, const uint8_t *file, size_t length,
                             Written *written) {
    if (setjmp(session->trap.jump))
        return;
    jpeg_create_decompress(&session->in);
    jpeg_create_compress(&session->out);
    jpeg_mem_src(&session->in, file, length);
    jpeg_mem_dest(&session->out, &written->bytes, &written->length);
    jpeg_read_header(&session->in, TRUE);
    jvirt_barray_ptr *coefficients = jpeg_read_coefficients(&session->in);
    jpeg_copy_critical_parameters(&session->in, &session->out);
    jpeg_simple_progression(&session->out);
    jpeg_write_coefficients(&session->out, coefficients);
    jpeg_finish_compress(&session->out);
}

void oracle_make_progressive(const uint8_t *file, size_t length, Written *written) {
    Session session = {0};
    session.in.err = session.out.err = set_trap(&session.trap, written->message);
    make_progressive(&session, file, length, written);
    jpeg_destroy_compress(&session.out);
    jpeg_destroy_decompress(&session.in);
}
