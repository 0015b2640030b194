/* A card's mixer as a libasound plugin, for machines without a card. Its values are the numbers in the file
 * that the configuration names, and it is unplugged while that file is missing. */
#include <alsa/asoundlib.h>
#include <alsa/control_external.h>
#include <sys/inotify.h>

enum { DB, STEPS, SWITCH, CHOICE, COUNT = 8 };
static const struct { const char *name; int kind, channels; } CONTROLS[COUNT] = {
    {"Master Playback Volume", DB, 2}, {"Master Playback Switch", SWITCH, 2}, {"PCM Playback Volume", DB, 1},
    {"Line Playback Volume", STEPS, 1}, {"Mic Capture Volume", DB, 8}, {"Mic Capture Switch", SWITCH, 1},
    {"Boost Volume", DB, 1}, {"Amplifier Mode", CHOICE, 1},
};
static const unsigned SCALE[] = {SND_CTL_TLVT_DB_SCALE, 8, -60 * 100, 100}; /* from -60 dB, in steps of 1 */

typedef struct { snd_ctl_ext_t ext; char path[4096]; int unreported; } Card;

static int count(snd_ctl_ext_t *ext) { return COUNT; }

static int list(snd_ctl_ext_t *ext, unsigned key, snd_ctl_elem_id_t *id) {
    snd_ctl_elem_id_set_interface(id, SND_CTL_ELEM_IFACE_MIXER);
    snd_ctl_elem_id_set_name(id, CONTROLS[key].name);
    return 0;
}

static snd_ctl_ext_key_t find(snd_ctl_ext_t *ext, const snd_ctl_elem_id_t *id) {
    for (int key = 0; key < COUNT; key++)
        if (!strcmp(CONTROLS[key].name, snd_ctl_elem_id_get_name(id))) return key;
    return SND_CTL_EXT_KEY_NOT_FOUND;
}

static int attribute(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, int *type, unsigned *access, unsigned *channels) {
    int kind = CONTROLS[key].kind;
    *type = kind == CHOICE ? SND_CTL_ELEM_TYPE_ENUMERATED
          : kind == SWITCH ? SND_CTL_ELEM_TYPE_BOOLEAN : SND_CTL_ELEM_TYPE_INTEGER;
    *access = SND_CTL_EXT_ACCESS_READWRITE | (kind == DB ? SND_CTL_EXT_ACCESS_TLV_READ : 0);
    *channels = CONTROLS[key].channels;
    return 0;
}

static int range(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, long *lowest, long *highest, long *step) {
    *lowest = 0, *highest = 60, *step = 1;
    return 0;
}

static int choices(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, unsigned *items) { return *items = 2, 0; }

static int choice_name(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, unsigned item, char *name, size_t size) {
    return snprintf(name, size, "%u", item), 0;
}

static int read_values(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, long *values) {
    FILE *file = fopen(((Card *)ext)->path, "r");
    if (!file) return -ENODEV;
    long value;
    for (int each = 0; each <= key; each++)
        for (int channel = 0; channel < CONTROLS[each].channels && fscanf(file, "%ld", &value) == 1; channel++)
            if (each == key) values[channel] = value;
    return fclose(file);
}

static int read_choice(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, unsigned *item) {
    long value = 0;
    int error = read_values(ext, key, &value);
    return *item = value, error;
}

static int read_event(snd_ctl_ext_t *ext, snd_ctl_elem_id_t *id, unsigned *mask) {
    Card *card = (Card *)ext;
    char events[4096];
    if (read(ext->poll_fd, events, sizeof events) > 0) card->unreported = COUNT;
    if (access(card->path, R_OK)) return -ENODEV;
    if (!card->unreported) return -EAGAIN;
    *mask = SND_CTL_EVENT_MASK_VALUE;
    return list(ext, --card->unreported, id), 1;
}

static void close_card(snd_ctl_ext_t *ext) { close(ext->poll_fd), free(ext); }

static const snd_ctl_ext_callback_t CALLBACKS = {
    .close = close_card, .elem_count = count, .elem_list = list, .find_elem = find, .get_attribute = attribute,
    .get_integer_info = range, .get_enumerated_info = choices, .get_enumerated_name = choice_name,
    .read_integer = read_values, .read_enumerated = read_choice, .read_event = read_event,
};

SND_CTL_PLUGIN_DEFINE_FUNC(mixer_card) {
    snd_config_t *node;
    const char *path;
    if (snd_config_search(conf, "values", &node) || snd_config_get_string(node, &path) || access(path, R_OK))
        return -ENODEV;
    Card *card = calloc(1, sizeof *card);
    strcpy(card->path, path);
    card->ext = (snd_ctl_ext_t){.version = SND_CTL_EXT_VERSION, .poll_fd = inotify_init1(IN_NONBLOCK),
                                .callback = &CALLBACKS, .tlv.p = SCALE};
    inotify_add_watch(card->ext.poll_fd, path, IN_MODIFY | IN_MOVE_SELF);
    int error = snd_ctl_ext_create(&card->ext, name, mode);
    return *handlep = card->ext.handle, error;
}
SND_CTL_PLUGIN_SYMBOL(mixer_card);
