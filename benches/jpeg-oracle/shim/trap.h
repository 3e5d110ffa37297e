/* libjpeg reports a fatal error by not returning. That takes setjmp, which Rust cannot call. */

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include <jerror.h>

typedef struct {
    struct jpeg_error_mgr manager;
    jmp_buf jump;
    char *message; /* JMSG_LENGTH_MAX bytes */
} Trap;

static void spring(j_common_ptr info) {
    Trap *trap = (Trap *)info->err;
    trap->manager.format_message(info, trap->message);
    longjmp(trap->jump, 1);
}

static void keep_quiet(j_common_ptr info) { (void)info; }

static struct jpeg_error_mgr *set_trap(Trap *trap, char *message) {
    jpeg_std_error(&trap->manager);
    trap->manager.error_exit = spring;
    trap->manager.output_message = keep_quiet;
    trap->message = message;
    return &trap->manager;
}
