-- sysbench's OLTP workloads on the hot rows of a table whose primary key is a random UUID.
-- A range of such keys means nothing to an application, so the four range queries each take 100 rows by their time.
local KEY_LENGTH = 36
local FIRST_SECOND = 1767225600 -- 2026-01-01 00:00:00 UTC
local RANGE_ROWS = 100
local C_TEMPLATE = string.rep("###########-", 9) .. "###########"
local PAD_TEMPLATE = string.rep("###########-", 4) .. "###########"

sysbench.cmdline.options = {
  workload = {"The name of the stock script whose statements to send", ""},
  keys = {"A file with the hot rows' keys, one a line, in order of time", ""},
  table_size = {"The number of hot rows", 0},
}

local connection, keys, workload
local sql = {}

-- Returns a function that runs the statement with its arguments. Each kind is "int" or "text".
local function prepare(text, ...)
  local statement = connection:prepare(text)
  local parameters = {}
  for i, kind in ipairs({...}) do
    parameters[i] = kind == "int" and statement:bind_create(sysbench.sql.type.INT)
      or statement:bind_create(sysbench.sql.type.CHAR, 120)
  end
  if #parameters > 0 then
    statement:bind_param(unpack(parameters))
  end
  return function(...)
    for i, parameter in ipairs(parameters) do
      parameter:set((select(i, ...)))
    end
    return statement:execute()
  end
end

local function any_row()
  return sysbench.rand.default(0, sysbench.opt.table_size - 1)
end

local function key_of(row)
  local start = row * (KEY_LENGTH + 1)
  return keys:sub(start + 1, start + KEY_LENGTH)
end

local function time_of(row)
  return os.date("!%Y-%m-%d %H:%M:%S", FIRST_SECOND + row)
end

local function point_select()
  sql.point(key_of(any_row()))
end

local function update_non_index()
  sql.update(sysbench.rand.string(C_TEMPLATE), key_of(any_row()))
end

local function reads()
  for _ = 1, 10 do
    point_select()
  end
  for _, range in ipairs(sql.ranges) do
    local first = any_row()
    range(time_of(first), time_of(first + RANGE_ROWS - 1))
  end
end

local function writes()
  sql.update_index(key_of(any_row()))
  update_non_index()
  local row = any_row()
  sql.delete(key_of(row))
  sql.insert(key_of(row), any_row(), sysbench.rand.string(C_TEMPLATE), sysbench.rand.string(PAD_TEMPLATE), time_of(row))
end

local WORKLOADS = {
  oltp_point_select = point_select,
  oltp_update_non_index = update_non_index,
  oltp_read_only = function()
    sql.begin()
    reads()
    sql.commit()
  end,
  oltp_read_write = function()
    sql.begin()
    reads()
    writes()
    sql.commit()
  end,
}

function thread_init()
  workload = assert(WORKLOADS[sysbench.opt.workload], "unknown --workload")
  local file = assert(io.open(sysbench.opt.keys))
  keys = file:read("*a")
  file:close()
  assert(#keys == sysbench.opt.table_size * (KEY_LENGTH + 1), "--keys must hold --table-size keys")

  connection = sysbench.sql.driver():connect()
  sql.begin = prepare("BEGIN")
  sql.commit = prepare("COMMIT")
  sql.point = prepare("SELECT c FROM sbtest1 WHERE id=?", "text")
  sql.ranges = {
    prepare("SELECT c FROM sbtest1 WHERE created_at BETWEEN ? AND ?", "text", "text"),
    prepare("SELECT SUM(k) FROM sbtest1 WHERE created_at BETWEEN ? AND ?", "text", "text"),
    prepare("SELECT c FROM sbtest1 WHERE created_at BETWEEN ? AND ? ORDER BY c", "text", "text"),
    prepare("SELECT DISTINCT c FROM sbtest1 WHERE created_at BETWEEN ? AND ? ORDER BY c", "text", "text"),
  }
  sql.update_index = prepare("UPDATE sbtest1 SET k=k+1 WHERE id=?", "text")
  sql.update = prepare("UPDATE sbtest1 SET c=? WHERE id=?", "text", "text")
  sql.delete = prepare("DELETE FROM sbtest1 WHERE id=?", "text")
  sql.insert = prepare(
    "INSERT INTO sbtest1 (id, k, c, pad, created_at) VALUES (?, ?, ?, ?, ?)", "text", "int", "text", "text", "text")
end

function event()
  workload()
end

function thread_done()
  connection:disconnect()
end
