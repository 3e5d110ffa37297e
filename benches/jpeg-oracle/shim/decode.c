/* Decodes with the calls, settings and suspending source of Pillow's JpegDecode.c. */

#include "trap.h"

/* These three are mirrored in src/decode.rs. */

typedef enum { DECODED, WANTS_MORE_DATA, FATAL, NOT_OPENED, TOO_MANY_SCANS, TOO_MANY_PIXELS } End;

static const int WARNINGS[] = {
    JWRN_ADOBE_XFORM,   JWRN_ARITH_BAD_CODE, JWRN_BOGUS_PROGRESSION,
    JWRN_EXTRANEOUS_DATA, JWRN_HIT_MARKER,   JWRN_HUFF_BAD_CODE,
    JWRN_JFIF_MAJOR,    JWRN_MUST_RESYNC,    JWRN_NOT_SEQUENTIAL,
};

typedef struct {
    uint32_t width, height, channels, rows_read;
    uint32_t warnings, scanned_components; /* a bit for each */
    size_t last_scan_end;
    bool arithmetic, lacks_bits;
    char message[JMSG_LENGTH_MAX];
} Report;

typedef struct {
    struct jpeg_decompress_struct info;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    Trap trap;
    const uint8_t *file;
    size_t unfed, piece, to_skip;
    int max_scans, finished_scans;
    Report *report;
} Session;

static void do_nothing(j_decompress_ptr info) { (void)info; }

static boolean suspend(j_decompress_ptr info) {
    (void)info;
    return FALSE;
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static void skip(j_decompress_ptr info, long count) {
    Session *session = (Session *)info;
    size_t now = smaller(count, session->source.bytes_in_buffer);
    session->source.next_input_byte += now;
    session->source.bytes_in_buffer -= now;
    session->to_skip = count - now;
}

/* Adds the next piece of the file to what the library has not consumed, unless none is left. */
static bool feed(Session *session) {
    size_t count = smaller(session->piece, session->unfed);
    session->unfed -= count;
    session->source.bytes_in_buffer += count;
    skip(&session->info, session->to_skip);
    return count > 0;
}

static void note_warning(j_common_ptr info, int level) {
    for (size_t bit = 0; level < 0 && bit < sizeof WARNINGS / sizeof *WARNINGS; bit++)
        if (WARNINGS[bit] == info->err->msg_code)
            ((Session *)info)->report->warnings |= 1u << bit;
}

static void note_scan(j_common_ptr common) {
    Session *session = (Session *)common;
    j_decompress_ptr info = &session->info;
    if (info->input_scan_number > session->max_scans)
        longjmp(session->trap.jump, 1);
    bool has_dc = !info->progressive_mode || info->Ss == 0;
    for (int i = 0; has_dc && i < info->comps_in_scan && info->cur_comp_info[i]; i++)
        session->report->scanned_components |= 1u << info->cur_comp_info[i]->component_index;
    if (info->input_iMCU_row == info->total_iMCU_rows &&
        info->input_scan_number > session->finished_scans) {
        size_t consumed = session->source.next_input_byte - session->file;
        session->report->last_scan_end = consumed - (info->unread_marker ? 2 : 0);
        session->finished_scans = info->input_scan_number;
    }
}

static bool lacks_bits(j_decompress_ptr info) {
    for (int component = 0; info->coef_bits && component < info->num_components; component++)
        for (int i = 0; i < DCTSIZE2; i++)
            if (info->coef_bits[component][i] != 0)
                return true;
    return false;
}

static End run(Session *session, uint8_t *pixels, size_t room) {
    j_decompress_ptr info = &session->info;
    Report *report = session->report;

    for (int found; (found = jpeg_read_header(info, FALSE)) != JPEG_HEADER_OK;)
        if (found == JPEG_SUSPENDED && !feed(session))
            return WANTS_MORE_DATA;
    report->width = info->image_width;
    report->height = info->image_height;
    report->channels = info->num_components;
    report->arithmetic = info->arith_code;

    /* Pillow's Python refuses these, and asks for the library's default colours otherwise. */
    if (info->data_precision != 8 || info->out_color_space == JCS_UNKNOWN)
        return NOT_OPENED;
    size_t stride = (size_t)report->width * report->channels;
    if (stride * report->height > room)
        return TOO_MANY_PIXELS;

    while (!jpeg_start_decompress(info))
        if (!feed(session))
            return WANTS_MORE_DATA;
    report->lacks_bits = lacks_bits(info);
    while (report->rows_read < report->height) {
        JSAMPROW row = pixels + stride * report->rows_read;
        if (jpeg_read_scanlines(info, &row, 1) == 1)
            report->rows_read++;
        else if (!feed(session))
            return WANTS_MORE_DATA;
    }
    /* With all rows read, Pillow minds an error but not a suspension, and feeds no more. */
    jpeg_finish_decompress(info);
    return DECODED;
}

static End run_trapped(Session *session, uint8_t *pixels, size_t room) {
    if (setjmp(session->trap.jump))
        return session->info.input_scan_number > session->max_scans ? TOO_MANY_SCANS : FATAL;
    jpeg_create_decompress(&session->info);
    session->info.src = &session->source;
    session->info.progress = &session->progress;
    return run(session, pixels, room);
}

End oracle_decode(const uint8_t *file, size_t length, size_t piece, int max_scans,
                  uint8_t *pixels, size_t room, Report *report) {
    Session session = {
        .source = {.next_input_byte = file,
                   .init_source = do_nothing,
                   .fill_input_buffer = suspend,
                   .skip_input_data = skip,
                   .resync_to_restart = jpeg_resync_to_restart,
                   .term_source = do_nothing},
        .progress = {.progress_monitor = note_scan},
        .file = file,
        .unfed = length,
        .piece = piece,
        .max_scans = max_scans,
        .report = report,
    };
    *report = (Report){0};
    session.info.err = set_trap(&session.trap, report->message);
    session.info.err->emit_message = note_warning;
    End end = run_trapped(&session, pixels, room);
    jpeg_destroy_decompress(&session.info);
    return end;
}
